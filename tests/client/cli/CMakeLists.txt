privsq_test(cli privsq_test_server)
add_dependencies(cli_test privsq)
