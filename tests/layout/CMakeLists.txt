privsq_test(layout privsq_model)
