nform_add_layer(lowering nform_schedule)
nform_embed_nf(steps Steps.inc)
