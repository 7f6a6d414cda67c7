privsq_test(sql privsq_sql privsq_oracle)
