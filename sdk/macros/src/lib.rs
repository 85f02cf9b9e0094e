//! The `#[tool]` and `#[input]` attributes. Use them through `deepreef-sdk`, which documents them.

use proc_macro::TokenStream;
use quote::quote;
use syn::parse::Nothing;
use syn::{Error, Expr, ExprLit, FnArg, Ident, ItemFn, Lit, Meta, parse_macro_input};

#[proc_macro_attribute]
pub fn tool(options: TokenStream, function: TokenStream) -> TokenStream {
    let option = parse_macro_input!(options as Option<Ident>);
    let function = parse_macro_input!(function as ItemFn);
    expand(option, &function).unwrap_or_else(Error::into_compile_error).into()
}

#[proc_macro_attribute]
pub fn input(options: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(options as Nothing);
    let item = proc_macro2::TokenStream::from(item);
    let derived = quote! {
        #[derive(::deepreef_sdk::serde::Deserialize, ::deepreef_sdk::schemars::JsonSchema)]
        #[serde(crate = "::deepreef_sdk::serde")]
        #[schemars(crate = "::deepreef_sdk::schemars")]
        #item
    };
    derived.into()
}

fn expand(option: Option<Ident>, function: &ItemFn) -> syn::Result<proc_macro2::TokenStream> {
    let read_only = match option {
        None => false,
        Some(option) if option == "read_only" => true,
        Some(other) => return Err(Error::new_spanned(other, "the only option is `read_only`")),
    };
    let signature = &function.sig;
    let (1, Some(FnArg::Typed(argument))) = (signature.inputs.len(), signature.inputs.first())
    else {
        return Err(Error::new_spanned(signature, "a tool takes one struct of arguments"));
    };
    let description = doc_comment(function);
    if description.is_empty() {
        let message = "a tool needs a doc comment: it is the description that the model reads";
        return Err(Error::new_spanned(signature, message));
    }

    // Types and functions have separate namespaces, so one path names both the function and its tool.
    let (visibility, ident, arguments) = (&function.vis, &signature.ident, &argument.ty);
    let name = ident.to_string();
    Ok(quote! {
        #function

        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #visibility enum #ident {}

        impl ::deepreef_sdk::Tool for #ident {
            type Arguments = #arguments;
            const NAME: &str = #name;
            const DESCRIPTION: &str = #description;
            const READ_ONLY: bool = #read_only;

            fn run(arguments: Self::Arguments) -> ::deepreef_sdk::Result<String> {
                #ident(arguments)
            }
        }
    })
}

fn doc_comment(function: &ItemFn) -> String {
    let lines = function.attrs.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => match &doc.value {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
            _ => None,
        },
        _ => None,
    });
    lines.collect::<Vec<_>>().join(" ")
}
