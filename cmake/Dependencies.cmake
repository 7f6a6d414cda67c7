# Finds libraries, and names the Debian package of any that is missing.

# privsq_find_package(<debian package> <find_package arguments>...)
macro(privsq_find_package debian name)
  find_package(${name} ${ARGN} QUIET GLOBAL)
  if(NOT ${name}_FOUND)
    message(FATAL_ERROR "${name} was not found. On Debian or Ubuntu: apt-get install ${debian}")
  endif()
endmacro()

# Makes the target system::<library> for a library that ships no CMake package.
function(privsq_find_library debian library header)
  if(TARGET system::${library})
    return()
  endif()
  find_library(PRIVSQ_${library}_LIBRARY ${library})
  find_path(PRIVSQ_${library}_INCLUDE ${header})
  if(NOT PRIVSQ_${library}_LIBRARY OR NOT PRIVSQ_${library}_INCLUDE)
    message(FATAL_ERROR "lib${library} was not found. On Debian or Ubuntu: apt-get install ${debian}")
  endif()
  add_library(system::${library} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(system::${library} PROPERTIES
    IMPORTED_LOCATION ${PRIVSQ_${library}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${PRIVSQ_${library}_INCLUDE})
endfunction()

find_package(Threads REQUIRED)
privsq_find_package(libabsl-dev absl CONFIG)
privsq_find_package(libssl-dev OpenSSL 3)
privsq_find_package(nlohmann-json3-dev nlohmann_json CONFIG)
privsq_find_package(libhwy-dev hwy CONFIG)
privsq_find_package(libeigen3-dev Eigen3 CONFIG)
privsq_find_package(libboost-math-dev Boost CONFIG)
privsq_find_package(libcli11-dev CLI11 CONFIG)
privsq_find_package(libspdlog-dev spdlog CONFIG)
privsq_find_package(libsqlite3-dev SQLite3)
privsq_find_package(zlib1g-dev ZLIB)
privsq_find_library(libgmp-dev gmp gmp.h)
privsq_find_library(libgmp-dev gmpxx gmpxx.h)

# Current Protobuf releases must be found through their own package; Debian 12's has none.
find_package(Protobuf CONFIG QUIET GLOBAL)
if(NOT Protobuf_FOUND)
  privsq_find_package("libprotobuf-dev protobuf-compiler" Protobuf MODULE)
endif()
privsq_find_package("libgrpc++-dev protobuf-compiler-grpc" gRPC CONFIG)
