privsq_test(curator privsq_curator)
