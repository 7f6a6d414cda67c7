privsq_test(synth privsq_synth privsq_release privsq_vault_oracle privsq_test_server
            nlohmann_json::nlohmann_json)
add_dependencies(synth_test privsq)
