# The simulation that bench/trend_alarms.py runs.
add_executable(trend_simulation EXCLUDE_FROM_ALL bench/programs/trend_simulation.c)
target_include_directories(trend_simulation PRIVATE tests/unit)
target_link_libraries(trend_simulation PRIVATE sonde_core)
