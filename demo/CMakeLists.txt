add_executable(privsq-sample sample.cc)
