privsq_library(vault HOT
  PUBLIC privsq_plan privsq_noise privsq_table $<TARGET_NAME_IF_EXISTS:privsq_ledger>
  PRIVATE privsq_scan hwy::hwy hwy::hwy_contrib)
