# Commands register themselves, so their files go straight into the program and not into a library.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(privsq ${sources})
target_link_libraries(privsq PRIVATE privsq_catalog privsq_synth privsq_sql privsq_remote privsq_load
                      CLI11::CLI11)
target_precompile_headers(privsq REUSE_FROM privsq_headers)
set_source_files_properties(main.cc PROPERTIES
  COMPILE_DEFINITIONS "PRIVSQ_VERSION=\"${PROJECT_VERSION}\"")
