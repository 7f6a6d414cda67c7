privsq_test(noise privsq_noise Boost::headers)
