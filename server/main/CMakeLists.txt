privsq_library(commands
  PUBLIC privsq_rpc privsq_draft CLI11::CLI11
  PRIVATE privsq_console absl::synchronization nlohmann_json::nlohmann_json)

add_executable(privsqd main.cc)
target_link_libraries(privsqd PRIVATE privsq_commands)
target_compile_definitions(privsqd PRIVATE PRIVSQ_VERSION="${PROJECT_VERSION}")
