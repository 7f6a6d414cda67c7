privsq_test(table privsq_table privsq_reference hwy::hwy)
