# Writes OUTPUT, in the build's copy of the current folder, with one initializer
# `{"name", "text"},` for each .nf or .mlir file in FOLDER.
function(nform_embed_nf folder output)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.nf ${folder}/*.mlir)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(initializers "")
  foreach(file ${files})
    file(READ ${file} text)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${file})
    string(APPEND initializers "{\"${name}\", R\"nf(${text})nf\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} CONTENT "@initializers@" @ONLY)
endfunction()

nform_add_layer(normalforms nform_verify)
nform_embed_nf(forms Forms.inc)
