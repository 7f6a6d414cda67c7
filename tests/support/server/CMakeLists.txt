privsq_library(test_server PUBLIC privsq_test_support privsq_remote privsq_table)
if(TARGET privsqd)
  add_dependencies(privsq_test_server privsqd)
endif()
