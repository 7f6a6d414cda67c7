cmake_minimum_required(VERSION 3.25)
project(privsq VERSION 0.1.0 DESCRIPTION "Private statistical queries over gRPC" LANGUAGES C CXX)

option(PRIVSQ_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(proto)
privsq_add_components(common)
privsq_add_components(server)
privsq_add_components(client)
add_subdirectory(demo)

include(cmake/Install.cmake)

if(PRIVSQ_TESTS)
  privsq_add_components(examples)
  enable_testing()
  add_subdirectory(tests)
endif()
