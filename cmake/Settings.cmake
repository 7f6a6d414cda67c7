# Compiler settings for all of our own code.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Targets with hot loops ask for more by privsq_library(... HOT).
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# No fused multiply-add unless asked for: a row must round the same way on every processor.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-semantic-interposition)
# The same for every target, programs too, so that one precompiled header serves all.
add_compile_options(-fPIC -pthread)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these wrongly inside std::string, std::variant and std::optional.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()

find_program(PRIVSQ_CCACHE ccache)
if(PRIVSQ_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Relative paths let every checkout share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1 CCACHE_INODECACHE=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${PRIVSQ_CCACHE})
endif()

find_program(PRIVSQ_MOLD mold)
if(PRIVSQ_MOLD)
  add_link_options(-fuse-ld=mold)
endif()
add_link_options(LINKER:--as-needed)
