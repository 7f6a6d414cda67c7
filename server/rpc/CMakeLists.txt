privsq_library(rpc
  PUBLIC privsq_curator
  PRIVATE privsq_wire privsq_admin_proto gRPC::grpc++_reflection)
