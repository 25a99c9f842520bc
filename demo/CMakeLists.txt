goshawk_program(make_shapes goshawk::report)
