goshawk_program(train_step goshawk::engine)
target_precompile_headers(train_step REUSE_FROM goshawk_precompiled)
goshawk_program(load_annotations goshawk::annotations)
