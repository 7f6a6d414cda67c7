privsq_test(wire privsq_wire)
