nform_add_layer(schedule nform_normalforms)
nform_embed_nf(contracts Contracts.inc)
