privsq_test(load privsq_load ZLIB::ZLIB)

if(TARGET privsq_parquet)
  # A program finds the module from its own folder.
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  file(CREATE_LINK ../lib ${PROJECT_BINARY_DIR}/tests/lib SYMBOLIC)
endif()
