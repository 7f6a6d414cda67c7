privsq_test(scan privsq_scan privsq_reference hwy::hwy)
