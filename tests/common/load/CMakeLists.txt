privsq_test(load privsq_load ZLIB::ZLIB)
