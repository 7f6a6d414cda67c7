# Each NAME.proto becomes the library privsq_NAME_proto, with its messages and its service. The code is
# generated here because it must match the installed Protobuf runtime exactly.
file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} privsq/v1/*.proto)
add_custom_target(privsq_generated)
foreach(proto IN LISTS protos)
  cmake_path(GET proto STEM name)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/privsq/v1/${name})
  add_custom_command(
    OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR}
            --cpp_out=${CMAKE_CURRENT_BINARY_DIR} --grpc_out=${CMAKE_CURRENT_BINARY_DIR}
            --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${proto}
    DEPENDS ${proto})
  add_library(privsq_${name}_proto STATIC ${stem}.pb.cc ${stem}.grpc.pb.cc)
  target_include_directories(privsq_${name}_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
  target_link_libraries(privsq_${name}_proto PUBLIC gRPC::grpc++ protobuf::libprotobuf)
  target_compile_options(privsq_${name}_proto PRIVATE -w)
  add_dependencies(privsq_generated privsq_${name}_proto)
  if(NOT name STREQUAL oracle)
    target_link_libraries(privsq_${name}_proto PUBLIC privsq_oracle_proto)
  endif()
endforeach()
