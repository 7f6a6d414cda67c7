privsq_library(table HOT PUBLIC privsq_model PRIVATE hwy::hwy ZLIB::ZLIB)
