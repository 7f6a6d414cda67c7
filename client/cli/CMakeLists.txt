# Commands register themselves, so their files go straight into the program and not into a library.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(privsq ${sources})
target_link_libraries(privsq PRIVATE privsq_model CLI11::CLI11)
foreach(part remote sql stats catalog synth release learn oracle load)
  target_link_libraries(privsq PRIVATE $<TARGET_NAME_IF_EXISTS:privsq_${part}>)
endforeach()
target_precompile_headers(privsq REUSE_FROM privsq_headers)
# CLI11 takes far longer to optimise than to run.
set_source_files_properties(main.cc PROPERTIES
  COMPILE_DEFINITIONS "PRIVSQ_VERSION=\"${PROJECT_VERSION}\"" COMPILE_OPTIONS -O0
  SKIP_PRECOMPILE_HEADERS ON)
