nform_add_layer(verify nform_rewrite)
