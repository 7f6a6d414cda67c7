privsq_find_package(libfast-float-dev FastFloat CONFIG)
privsq_find_library(libutf8proc-dev utf8proc utf8proc.h)
find_package(Iconv REQUIRED)

privsq_library(load HOT
  PUBLIC privsq_model privsq_table
  PRIVATE FastFloat::fast_float Iconv::Iconv ZLIB::ZLIB system::utf8proc absl::cleanup
          ${CMAKE_DL_LIBS})
privsq_add_components(.)
