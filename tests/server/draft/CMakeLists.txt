privsq_test(draft privsq_draft)
