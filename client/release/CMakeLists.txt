privsq_library(release HOT PUBLIC privsq_rules)
