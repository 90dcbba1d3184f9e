// nform/_native.pyi declares the same, and a test compares the two.

#include "python/native/Call.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace nform::python;
using namespace nb::literals;

static void raiseArgumentError(const std::exception_ptr &thrown, void *) {
  try {
    std::rethrow_exception(thrown);
  } catch (const BadArgument &error) {
    nb::object type = nb::module_::import_("nform").attr("ArgumentError");
    PyErr_SetString(type.ptr(), error.what());
  }
}

NB_MODULE(_native, module) {
  // A call lives as long as the function that it serves, often a global.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raiseArgumentError);

  nb::class_<Element>(module, "Element")
      .def(nb::init<char, size_t>(), "kind"_a, "size"_a);
  nb::class_<Parameter>(module, "Parameter")
      .def(
          nb::init<std::string, nb::object, Element, decltype(Parameter::shape),
                   decltype(Parameter::strides), int64_t, nb::object, bool,
                   bool, decltype(Parameter::range)>(),
          "name"_a, "type"_a, "element"_a, "shape"_a.none(), "strides"_a.none(),
          "offset"_a, "adapter"_a.none(), "written"_a, "exclusive"_a,
          "range"_a);
  nb::class_<Result>(module, "Result")
      .def(nb::init<Element, std::optional<size_t>, bool>(), "element"_a,
           "rank"_a.none(), "is_value"_a);
  nb::class_<Call>(module, "Call")
      .def(nb::init<const std::string &, std::vector<Parameter>,
                    std::vector<Result>, int, nb::object, nb::object>(),
           "library"_a, "parameters"_a, "results"_a, "threads"_a,
           "finish"_a.none(), "on_fault"_a)
      .def("attempt",
           [](const Call &call, const nb::args &arguments) {
             return call(arguments, /*insists=*/false);
           })
      .def("insist", [](const Call &call, const nb::args &arguments) {
        return call(arguments, /*insists=*/true);
      });
}
