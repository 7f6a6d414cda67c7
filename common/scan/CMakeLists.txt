privsq_library(scan HOT PUBLIC privsq_table PRIVATE hwy::hwy)
# One register holds doubles at one time and integers at another. And under Highway's target pragmas,
# GCC falls back to the precompiled header's level of optimisation.
set_source_files_properties(execute.cc PROPERTIES
  COMPILE_OPTIONS -fno-strict-aliasing SKIP_PRECOMPILE_HEADERS ON)
