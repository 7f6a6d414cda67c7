privsq_library(scan HOT PUBLIC privsq_table PRIVATE hwy::hwy)
# One register holds doubles at one time and integers at another.
set_source_files_properties(execute.cc PROPERTIES COMPILE_OPTIONS -fno-strict-aliasing)
