nform_add_layer(support "${NFORM_EXTERNAL_LIBRARIES}")
configure_file(Version.h.in Version.h)
