//! Saying how the types of other modules are stored, so that their own order is free to change.
//!
//! The compiler notices a field or a variant that a layout lacks.

/// Has types serialise as they are declared here.
macro_rules! layouts {
    ($($shape:tt $name:ident $body:tt)*) => {$(
        const _: () = {
            type Remote = $name;

            #[derive(serde::Serialize, serde::Deserialize)]
            #[serde(remote = "Remote")]
            $shape Layout $body

            impl serde::Serialize for $name {
                fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                    Layout::serialize(self, to)
                }
            }

            impl<'de> serde::Deserialize<'de> for $name {
                fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                    Layout::deserialize(from)
                }
            }
        };
    )*};
}

pub(super) use layouts;
