privsq_library(table HOT PUBLIC privsq_model PRIVATE hwy::hwy ZLIB::ZLIB)
# Under Highway's target pragmas, GCC falls back to the precompiled header's level of optimisation.
set_source_files_properties(transpose.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
