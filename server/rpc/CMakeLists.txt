privsq_library(rpc
  PUBLIC privsq_curator
  PRIVATE privsq_wire privsq_admin_proto gRPC::grpc++_reflection)

# An object, and not a library, so that it is linked although nothing names it.
add_custom_command(
  OUTPUT health.pb.cc health.pb.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=. health.proto
  DEPENDS health.proto)
add_library(privsq_health_proto OBJECT ${CMAKE_CURRENT_BINARY_DIR}/health.pb.cc)
target_link_libraries(privsq_health_proto PRIVATE protobuf::libprotobuf)
target_compile_options(privsq_health_proto PRIVATE -w)
add_dependencies(privsq_rpc privsq_health_proto)
target_link_libraries(privsq_rpc INTERFACE $<TARGET_OBJECTS:privsq_health_proto>)
