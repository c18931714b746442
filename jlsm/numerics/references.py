"""Named tuples by address, whose fields kernels read as they would the tuple's own.

numba copies every field of a tuple into every call, and for hundreds of fields that is most of
what LLVM has to compile.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    models,
    register_model,
)


class ReferenceType(types.Type):
    def __init__(self, record: types.BaseNamedTuple) -> None:
        self.record = record
        super().__init__(f"reference({record})")


@register_model(ReferenceType)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, given: ReferenceType) -> None:
        super().__init__(manager, given, manager.lookup(given.record).get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = ReferenceType

    def generic_resolve(self, given: ReferenceType, name: str) -> types.Type:
        return given.record[given.record.fields.index(name)]


@lower_getattr_generic(ReferenceType)
def _field(context: Any, builder: Any, given: ReferenceType, address: Any, name: str) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, address, 0, given.record.fields.index(name)))


@intrinsic
def reference(typing: Any, record: Any) -> Any:
    """Valid until the caller returns, and only for kernels, which count no references to arrays."""
    if isinstance(record, ReferenceType):
        return record(record), lambda context, builder, signature, values: values[0]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once_value(builder, values[0])

    return ReferenceType(record)(record), emit
