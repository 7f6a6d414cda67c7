# What `cmake --install` and the packages hold. The target `installable` builds all of it.
#
#   programs      privsqd, privsq, the Parquet reader and the demo
#   development   the client as a shared library, its headers, and find_package(privsq)
#   service       the systemd unit (only in the .deb)
#   python        the Python package with its own copy of the programs (only when asked for)

include(CMakePackageConfigHelpers)

# Installs the programs under `root`. They look for the Parquet reader in ../lib/privsq.
function(privsq_install_programs root)
  install(TARGETS privsqd privsq DESTINATION ${root}bin ${ARGN})
  if(NOT TARGET privsq_parquet)
    return()
  endif()
  install(TARGETS privsq_parquet DESTINATION ${root}lib/privsq ${ARGN})
  if(PRIVSQ_ARROW_DIR)
    file(GLOB arrow ${PRIVSQ_ARROW_DIR}/libarrow.so.* ${PRIVSQ_ARROW_DIR}/libparquet.so.*)
    file(GLOB notices ${PRIVSQ_ARROW_DIR}-*.dist-info/licenses/*.txt)
    install(FILES ${arrow} DESTINATION ${root}lib/privsq ${ARGN})
    install(FILES ${notices} DESTINATION ${root}lib/privsq/arrow-licenses ${ARGN})
    set_target_properties(privsq_parquet PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH OFF)
  endif()
endfunction()

# Libraries outside the system's folders, as in a conda environment, are found where they were.
set_target_properties(privsqd privsq PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

privsq_install_programs("" COMPONENT programs)
install(TARGETS privsq-sample DESTINATION bin COMPONENT programs)
install(PROGRAMS demo/demo.sh demo/tour.sh DESTINATION share/privsq/demo COMPONENT programs)
install(FILES demo/show.sh demo/census.schema.json DESTINATION share/privsq/demo COMPONENT programs)
install(FILES LICENSE DESTINATION share/doc/privsq RENAME copyright COMPONENT programs)
install(DIRECTORY docs/ DESTINATION share/doc/privsq COMPONENT programs)

install(FILES deploy/privsqd.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES deploy/privsq.sysusers DESTINATION lib/sysusers.d RENAME privsq.conf
        COMPONENT service EXCLUDE_FROM_ALL)

if(TARGET privsq_python)
  set(python COMPONENT python EXCLUDE_FROM_ALL)
  set_target_properties(privsq_python PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS privsq_python DESTINATION privsq ${python})
  install(DIRECTORY client/python/privsq DESTINATION . ${python} PATTERN __pycache__ EXCLUDE)
  install(FILES client/python/_privsq_programs.py DESTINATION . ${python})
  privsq_install_programs(privsq/ ${python})
endif()

# One shared library holds every part of the client, so its users need none of gRPC's headers.
function(privsq_libraries_under folder result)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL STATIC_LIBRARY AND target MATCHES ^privsq_)
      list(APPEND ${result} ${target})
    endif()
  endforeach()
  foreach(inner IN LISTS folders)
    if(inner MATCHES "^${PROJECT_SOURCE_DIR}/(client|common)/")
      privsq_libraries_under(${inner} ${result})
    endif()
  endforeach()
  set(${result} ${${result}} PARENT_SCOPE)
endfunction()
privsq_libraries_under(${PROJECT_SOURCE_DIR} parts)

add_library(privsq_client SHARED)
add_library(privsq::client ALIAS privsq_client)
foreach(part IN LISTS parts)
  target_sources(privsq_client PRIVATE $<TARGET_OBJECTS:${part}>)
endforeach()
target_link_libraries(privsq_client PRIVATE ${parts}
  PUBLIC absl::status absl::statusor absl::strings absl::str_format absl::time absl::flat_hash_map
         absl::function_ref nlohmann_json::nlohmann_json)
target_link_options(privsq_client PRIVATE LINKER:--no-undefined)
target_compile_features(privsq_client PUBLIC cxx_std_20)
target_include_directories(privsq_client INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:include/privsq>)
set_target_properties(privsq_client PROPERTIES
  EXPORT_NAME client LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS privsq_client EXPORT privsq DESTINATION lib COMPONENT development)
install(DIRECTORY client common DESTINATION include/privsq COMPONENT development
        FILES_MATCHING PATTERN *.h REGEX "/(client/(cli|python|remote/connection.h)|common/wire)$" EXCLUDE)
install(EXPORT privsq NAMESPACE privsq:: FILE privsq-targets.cmake DESTINATION lib/cmake/privsq
        COMPONENT development)
write_basic_package_version_file(privsq-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/privsq-config.cmake ${PROJECT_BINARY_DIR}/privsq-config-version.cmake
        DESTINATION lib/cmake/privsq COMPONENT development)

add_custom_target(installable DEPENDS privsqd privsq privsq-sample privsq_client)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The privsq project")
set(CPACK_PACKAGE_DESCRIPTION
    "privsqd serves a table under a differential-privacy budget.\nprivsq and the C++ client ask it for statistics, models and synthetic data.")
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_ALL programs development service)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libabsl-dev, nlohmann-json3-dev")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/postinst)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
