privsq_find_package("libgtest-dev libgmock-dev" GTest CONFIG)
privsq_find_package(librapidcheck-dev rapidcheck CONFIG)
include(GoogleTest)

privsq_header_cache(privsq_test_headers ${PRIVSQ_COMMON_HEADERS} <gmock/gmock.h> <gtest/gtest.h>)
target_link_libraries(privsq_test_headers PRIVATE GTest::gmock)
target_compile_options(privsq_test_headers PRIVATE -O0)

privsq_add_components(.)
privsq_add_components(common)
privsq_add_components(server)
privsq_add_components(client)
privsq_add_components(bench)
