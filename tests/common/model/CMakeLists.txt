privsq_test(model privsq_model)
