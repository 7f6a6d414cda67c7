privsq_library(synth HOT PUBLIC privsq_release privsq_table
               PRIVATE privsq_learn Eigen3::Eigen nlohmann_json::nlohmann_json)
# For `#pragma omp simd`. It needs no run-time library.
set_source_files_properties(projection.cc PROPERTIES COMPILE_OPTIONS -fopenmp-simd
                            SKIP_PRECOMPILE_HEADERS ON)
