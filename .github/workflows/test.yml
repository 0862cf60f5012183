# Builds and tests on each system. docs/install.md says which of these have run.
name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    container: debian:12 # The lists in scripts/packages have Debian's names.
    timeout-minutes: 90
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - run: scripts/test
      - run: scripts/install-packages windows && scripts/package
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: build/packages
      - name: Compile the C tests for Windows
        run: cmake --build build/windows/sonde --target unit_tests
      - uses: actions/upload-artifact@v4
        with:
          name: windows-tests
          path: |
            build/windows/sonde/tests/*_test.exe
            build/windows/sonde/tests/*.dll
            !build/windows/sonde/tests/faults_test.exe

  linux-arm64:
    runs-on: ubuntu-24.04-arm
    container: debian:12
    timeout-minutes: 60
    steps:
      - run: |
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates git libcmocka-dev python3-pytest
      - uses: actions/checkout@v4
      - run: scripts/setup
      - run: cmake --build build --target unit_tests
      - run: ctest --test-dir build --parallel 4 --output-on-failure --exclude-regex '_fuzzer$'
      - run: pytest-3 --quiet tests/e2e/analysis tests/e2e/frozen

  other-distribution:
    needs: linux
    runs-on: ubuntu-24.04
    container: almalinux:9
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - run: |
          mkdir unpacked
          tar -xzf sonde-*-linux-x86_64.tar.gz --strip-components 1 -C unpacked
          unpacked/bin/sonde export examples/render.perf.data -o run.sonde
          unpacked/bin/sonde report run.sonde | grep intersect_spheres

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: brew install cmocka pytest
      - run: scripts/setup
      - run: cmake --build build --target unit_tests
      - run: ctest --test-dir build --parallel 3 --output-on-failure
      - run: pytest --quiet tests/e2e/analysis tests/e2e/frozen tests/e2e/record/test_instruments.py
      - name: Profile a command with the real xctrace
        run: |
          sudo DevToolsSecurity -enable
          cc -O1 -fno-inline examples/render.c -o render
          build/sonde cpu -o run.xml -- ./render
          build/sonde report run.xml | grep intersect_spheres
      - name: Install and test the formula
        run: |
          scripts/package source
          brew tap-new --no-git local/sonde
          cp build/packages/sonde.rb "$(brew --repository local/sonde)/Formula"
          brew install local/sonde/sonde
          brew test local/sonde/sonde

  # sonde.exe is compiled on Linux, with mingw-w64.
  windows:
    needs: linux
    runs-on: windows-2022
    timeout-minutes: 30
    defaults:
      run:
        shell: pwsh
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
      - name: Run the C tests
        run: |
          $PSNativeCommandUseErrorActionPreference = $true
          foreach ($test in Get-ChildItem windows-tests/*_test.exe) { & $test.FullName }
      - name: Use the zip
        run: |
          $PSNativeCommandUseErrorActionPreference = $true
          Expand-Archive (Get-Item packages/*-windows-x64.zip) 'où ça'
          $sonde = (Get-Item 'où ça/*/sonde.exe').FullName
          & $sonde export examples\*.perf.data -o 'où ça\run.sonde'
          if (-not (& $sonde report 'où ça\run.sonde' | Select-String intersect_spheres)) { exit 1 }
          & $sonde import 'où ça\run.sonde'
          & $sonde query last 'select count(*) from perf_sample'
          & $sonde trend add --db perf.db --series render last
          & $sonde flame last -o flame.html
