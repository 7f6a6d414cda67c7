# find_package(privsq) gives the target privsq::client.
foreach(pair "absl;libabsl-dev" "nlohmann_json;nlohmann-json3-dev")
  list(GET pair 0 privsq_needs)
  list(GET pair 1 privsq_debian)
  find_package(${privsq_needs} CONFIG QUIET)
  if(NOT ${privsq_needs}_FOUND)
    set(privsq_FOUND FALSE)
    set(privsq_NOT_FOUND_MESSAGE
        "privsq's headers need ${privsq_needs}. On Debian or Ubuntu: apt-get install ${privsq_debian}")
    return()
  endif()
endforeach()
include(${CMAKE_CURRENT_LIST_DIR}/privsq-targets.cmake)
