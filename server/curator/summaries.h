// Requests in readable form, for the history. Each is one short line of printable text.
#pragma once

#include <string>

#include "common/model/calls.h"

namespace privsq {

std::string Summary(const QueryRequest& request);
std::string Summary(const SelectRequest& request);
std::string Summary(const QuantileRequest& request);
std::string Summary(const FrequentRequest& request);
std::string Summary(const OpenJobRequest& request);

}  // namespace privsq
