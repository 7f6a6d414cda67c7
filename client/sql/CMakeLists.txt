privsq_find_library(libpg-query-dev pg_query pg_query.h)
privsq_library(sql PUBLIC privsq_stats PRIVATE system::pg_query)
