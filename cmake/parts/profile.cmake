sonde_registry(sonde_core all_profile_sources ProfileSource analysis/profile/source.h
  "src/analysis/*_source.c")
