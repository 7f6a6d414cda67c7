privsq_find_package(pkg-config PkgConfig)
pkg_check_modules(httplib QUIET IMPORTED_TARGET GLOBAL cpp-httplib)
if(NOT httplib_FOUND)
  message(FATAL_ERROR "cpp-httplib was not found. On Debian or Ubuntu: apt-get install libcpp-httplib-dev")
endif()
privsq_find_library(prometheus-cpp-dev prometheus-cpp-core prometheus/text_serializer.h)

# The page is compiled in, so the program is one file and the console loads nothing else.
file(GLOB page_files CONFIGURE_DEPENDS page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
set(page "")
foreach(path IN LISTS page_files)
  cmake_path(GET path FILENAME name)
  file(READ ${path} content)
  string(APPEND page "{\"${name}\", R\"privsq(${content})privsq\"},\n")
endforeach()
file(CONFIGURE OUTPUT page_files.inc CONTENT "@page@" @ONLY)

privsq_library(console
  PUBLIC privsq_curator
  PRIVATE system::prometheus-cpp-core OpenSSL::Crypto PkgConfig::httplib)
target_include_directories(privsq_console PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
