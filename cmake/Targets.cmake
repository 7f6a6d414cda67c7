# A component is a folder with a CMakeLists.txt, and is built from all the .cc files in it.

# Parsing the standard library and Abseil is half the time of a typical compile, so it is done once.
set(PRIVSQ_COMMON_HEADERS
    <algorithm> <array> <cmath> <filesystem> <functional> <map> <memory> <numeric> <optional> <random>
    <span> <string> <variant> <vector> <absl/container/flat_hash_map.h>
    <absl/container/flat_hash_set.h> <absl/status/statusor.h> <absl/strings/str_cat.h>
    <absl/strings/str_format.h> <absl/strings/str_join.h>)

# privsq_header_cache(<target> <headers>...) precompiles them for other targets to reuse.
function(privsq_header_cache target)
  file(CONFIGURE OUTPUT ${target}.cc CONTENT "")
  add_library(${target} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${target}.cc)
  target_link_libraries(${target} PRIVATE absl::statusor)
  target_precompile_headers(${target} PRIVATE ${ARGN})
endfunction()
privsq_header_cache(privsq_headers ${PRIVSQ_COMMON_HEADERS})

# Adds each folder under `parent` that has a CMakeLists.txt.
function(privsq_add_components parent)
  file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# privsq_library(<name> [HOT] [PUBLIC <targets>...] [PRIVATE <targets>...]) makes privsq_<name>.
function(privsq_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "HOT" "" "PUBLIC;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(privsq_${name} STATIC ${sources})
  target_include_directories(privsq_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(privsq_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  target_precompile_headers(privsq_${name} REUSE_FROM privsq_headers)
  if(arg_HOT)
    target_compile_options(privsq_${name} PRIVATE $<$<CONFIG:Release>:-O3>)
  endif()
endfunction()

# privsq_test(<name> <targets>...) makes the GoogleTest program <name>_test.
function(privsq_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE ${ARGN} privsq_test_support GTest::gmock_main)
  # Test bodies take far longer to optimise than to run.
  target_compile_options(${name}_test PRIVATE -O0)
  target_precompile_headers(${name}_test REUSE_FROM privsq_test_headers)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       TEST_PREFIX ${name}. PROPERTIES TIMEOUT 600)
endfunction()
