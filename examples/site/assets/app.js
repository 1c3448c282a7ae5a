document.getElementById("view").textContent = "The app has started at " + location.pathname;
