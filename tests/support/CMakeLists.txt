privsq_library(test_support PUBLIC privsq_model GTest::gmock)
# A source that names no absolute path compiles the same in every checkout.
set_source_files_properties(paths.cc PROPERTIES COMPILE_DEFINITIONS
  "PRIVSQ_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";PRIVSQ_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")

privsq_add_components(.)
